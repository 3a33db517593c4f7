"""What students are handed, and how their notebooks are laid beside it to find each exercise."""
