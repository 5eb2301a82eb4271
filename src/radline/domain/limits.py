"""Limits on input, well above real use. What is past one is refused, and the rest goes on."""

MAX_REPORT_CHARACTERS = 200_000
MAX_REPORTS_PER_PATIENT = 2_000
MAX_QUESTION_CHARACTERS = 1_000
MAX_NAME_CHARACTERS = 120
MAX_SEARCH_WORDS = 8
MAX_DAYS_AHEAD = 3_660
MAX_EXPLAINED_CHARACTERS = 600
MAX_PDF_PAGES = 200
MAX_IMAGE_PIXELS = 80_000_000
MAX_VOXELS = 1024 * 1024 * 1024
MAX_QUESTIONS = 40
MAX_ITEM_BYTES = 100_000_000
"""For anything that must be held whole: a JSON, PDF or DICOM file, an attachment, one line."""
MAX_UPLOAD_BYTES = 200_000_000
MAX_EXPANSION = 100


def decompression_limit(compressed_bytes: int) -> int:
    return max(MAX_ITEM_BYTES, MAX_EXPANSION * compressed_bytes)
