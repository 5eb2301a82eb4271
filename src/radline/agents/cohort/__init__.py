"""A question across patients, turned into a filter."""
