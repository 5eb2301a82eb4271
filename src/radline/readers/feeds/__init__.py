"""Readers of what hospital systems send: HL7 v2, FHIR and DICOM structured reports."""
