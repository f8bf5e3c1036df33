"""Test which features tell the labels apart better than chance does."""
