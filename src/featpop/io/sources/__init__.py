"""Provide the raw files that the user does not bring: the official download and the demo."""
