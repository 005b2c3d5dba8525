import pytest

from tests.support.action import Runner


@pytest.fixture
def runner(world, tmp_path):
    (tmp_path / "runner").mkdir()
    return Runner(world.github, world.repository, world.git_root, tmp_path / "runner")
