"""Reads X-rays and CT scans."""
