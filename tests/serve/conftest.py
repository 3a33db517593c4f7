"""A term that is validated once. Each test that changes it gets a copy."""

import contextlib
import shutil

import pytest
from helpers import has_sandbox
from serving import Site, make_term


@pytest.fixture(scope="session")
def validated(tmp_path_factory, own_environment):
    if not has_sandbox():
        pytest.skip("needs the sandbox")
    folder = tmp_path_factory.mktemp("served")
    make_term(folder)
    Site(folder).close()
    return folder


@pytest.fixture
def folder(validated, tmp_path):
    return shutil.copytree(validated, tmp_path / "copy")


@pytest.fixture
def site(folder):
    with contextlib.closing(Site(folder)) as site:
        yield site


@pytest.fixture
def site_with(tmp_path, validated):
    """Makes a site whose catalogue has further keys."""
    with contextlib.ExitStack() as sites:

        def make(top):
            make_term(tmp_path, top)
            return sites.enter_context(contextlib.closing(Site(tmp_path)))

        yield make
