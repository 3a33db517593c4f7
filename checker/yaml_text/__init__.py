"""YAML as authors write it: every scalar is read as text, and typed by the key that it stands under."""
