import duckdb
import pytest


@pytest.fixture(scope="module", autouse=True)
def _one_database():
    """To start a database takes as long as to read a small file. Each file gets a connection to this one."""
    connect, started = duckdb.connect, []

    def connect_again(**options):
        started[:] = started or [connect(**options)]
        return started[0].cursor()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(duckdb, "connect", lambda **options: connect_again(**options) if options else connect())
        yield


@pytest.fixture
def save(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
