"""What the evidence can say of a measurement or a source."""

NEEDED, RELATED, NO_EVIDENCE, TOO_FEW_GROUPS = VERDICTS = ("needed", "related", "no evidence", "too few groups")
TOO_FEW_ROWS = "too few rows"
"""Only of a source, which hardly any row has."""
