"""A timeline as a FHIR R4 bundle."""
