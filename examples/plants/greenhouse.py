"""A module that the course supplies to every notebook."""


def split(log):
    """Features and heights for training and for testing. Every fourth pot is held out."""
    log = log.dropna().drop_duplicates()
    held_out = log["pot"] % 4 == 0
    features, height = log[["light", "water"]], log["height"]
    return features[~held_out], features[held_out], height[~held_out], height[held_out]
