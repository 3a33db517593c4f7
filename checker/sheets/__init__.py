"""Spreadsheets as teachers really save them."""
