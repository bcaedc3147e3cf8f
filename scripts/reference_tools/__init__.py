"""The implementation of scripts/reference, which docs/reference.md describes."""
