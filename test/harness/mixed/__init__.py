"""The mixed trial: tables, histories and incidents whose features are all combined at random."""
