import pytest

from checker.judge.assertions.splitting import split


@pytest.fixture(autouse=True)
def nothing_is_split_yet():
    """mutmut forks after a clean run, whose cached results would hide every fault in splitting."""
    split.cache_clear()
