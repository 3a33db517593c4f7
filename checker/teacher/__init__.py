"""A teacher's work with a class: `check grade`, the reports and feedback pages, and `check export`."""
