"""libFuzzer on the code that decodes and converts records."""
