"""Looking for bytes in a launched system's files."""

from contextlib import suppress


def holders(stack, data):
    """The files in its data folder, logs and store included, that hold those bytes."""
    found = set()
    for file in stack.data_dir.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            if data in file.read_bytes():
                found.add(file)
    return found
