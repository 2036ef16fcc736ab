"""One real `skillinfer mcp` for all tests, behind the SDK's client."""

import json
import os
import sys
from contextlib import contextmanager
from functools import partial

import pytest

import reference

COMMAND = [sys.executable, "-m", "skillinfer", "mcp"]


class Served:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def start(self, tool, progress_callback=None, **arguments):
        """A future, whose cancellation cancels the request."""
        call = partial(self.client.call_tool, tool, arguments, 120, progress_callback)
        return self.portal.start_task_soon(call)

    def __call__(self, tool, **arguments):
        return self.answer(self.start(tool, **arguments))

    def answer(self, future):
        """Every answer is strict JSON of a bounded size, the same as text and as structure."""
        result = future.result()
        (content,) = result.content
        assert not result.is_error, content.text
        assert len(content.text.encode()) <= 32_000
        assert json.loads(content.text, parse_constant=pytest.fail) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.start(tool, **arguments).result()
        assert result.is_error
        assert len(result.content[0].text) < 4200
        return result.content[0].text

    def load(self, source, **options):
        return self("load_table", source=str(source), **options)["table"]


@contextmanager
def serving(*folders, home):
    mcp = pytest.importorskip("mcp")
    from anyio.from_thread import start_blocking_portal

    # With two threads, splits run side by side.
    env = os.environ | {"HOME": str(home), "USERPROFILE": str(home), "OMP_NUM_THREADS": "2"}
    process = mcp.StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], *map(str, folders)], env=env, cwd=home
    )
    with (
        (home / "stderr.txt").open("w") as log,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(mcp.Client(mcp.stdio_client(process, log))) as client,
    ):
        yield Served(portal, client)
    assert (home / "stderr.txt").read_text() == ""


@pytest.fixture(scope="session")
def command():
    pytest.importorskip("mcp")
    return COMMAND


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """The server may read data and more in it, and nothing else."""
    home = tmp_path_factory.mktemp("home").resolve()
    for name in ("data", "more", "data-private"):
        (home / name).mkdir()
        reference.table().to_csv(home / name / f"{name}.csv")
    return home


@pytest.fixture(scope="session")
def data(home):
    return home / "data"


@pytest.fixture(scope="session")
def served(home):
    with serving(home / "data", "~/more", home=home) as served:
        yield served
