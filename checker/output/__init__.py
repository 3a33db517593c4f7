"""The output folder of `check grade`, and the records that it keeps."""
