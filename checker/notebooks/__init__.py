"""The way from a path to cells: folders, archives, whose work a file is, and which notebook it stands for."""
