"""Joins running and judging. Every front end gets its verdicts here."""
