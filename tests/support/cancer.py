"""A cancer's history, with a scan every ten weeks."""

import datetime

BASELINE = (
    "Metastatic colon cancer, baseline before chemotherapy. Liver metastases measure 38 mm in segment 7,"
    " 24 mm in segment 3 and 12 mm in segment 5. A right lower lobe metastasis measures 18 mm. Mild ascites."
)
RESPONDING = (
    "On FOLFOX. The liver metastases measure 20 mm in segment 7, 12 mm in segment 3 and 11 mm in segment 5."
    " The right lower lobe metastasis is 8 mm. No new lesions.\nIMPRESSION: Partial response."
)
REGROWING = (
    "On FOLFOX. The liver metastases measure 26 mm in segment 7, 15 mm in segment 3 and 11 mm in segment 5."
    " The right lower lobe metastasis is 9 mm. No new lesions.\nIMPRESSION: Stable disease."
)


def scans(*texts):
    """As `chart` and `store_histories` take them. A text may begin with its exam's title and "::"."""
    days = (datetime.date(2024, 1, 8) + datetime.timedelta(weeks=10 * at) for at in range(len(texts)))
    parts = (text.rpartition("::") for text in texts)
    return [
        (str(day), title or "CT CHEST ABDOMEN PELVIS", text)
        for day, (title, _, text) in zip(days, parts, strict=True)
    ]
