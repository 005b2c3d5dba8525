from contextlib import closing

import pytest

from bot.history.repository import GitHistory
from rules.source.packages import module_at
from rules.source.source import Source

FILES = {
    "go.mod": "module example.com/garden/v2\n\nreplace example.com/api => ./client\n",
    "shed/shed.go": """package shed

import (
	"example.com/api"
	"example.com/garden/v2/common-parts"
	"example.com/other"
)

type Shed struct {
	parts.Base
}

func (r *Shed) Read(trim func()) {
	var model Model
	model.fill()
	made := newModel()
	made.check()
	r.Configure()
	r.Client.Get()
	other.Do()
	api.Open()
	trim()
	unknown().fill()
}
""",
    "shed/model.go": """package shed

type Model struct{}

func newModel() (*Model, error) { return nil, nil }

func (m *Model) fill() { trim() }

func (m *Model) check() {}

func trim() {}
""",
    "shed/model_test.go": "package shed\n\nfunc onlyInTests() {}\n",
    "shed/a_build.go": "//go:build a\n\npackage shed\n\nfunc flavour() {}\n",
    "shed/b_build.go": "//go:build !a\n\npackage shed\n\nfunc flavour() {}\n",
    "common-parts/base.go": """package parts

import "example.com/api"

type Base struct {
	Client *api.Client
}

func (b *Base) Configure() {}
""",
    "client/client.go": "package api\n\ntype Client struct{}\n\nfunc (c *Client) Get() {}\n\nfunc Open() {}\n",
    "vendor/example.com/other/other.go": "package other\n\nfunc Do() {}\n",
}


@pytest.fixture
def module(builder, tmp_path):
    builder.commit("First", FILES)
    with closing(GitHistory(builder.directory, tmp_path / "cache")) as history:
        yield module_at(Source(history), history.head)


def names(declarations):
    return [each.name for each in declarations]


def test_follows_calls_through_locals_fields_embedding_and_imports(module):
    callees = names(module.callees(module.find("shed", "Shed.Read")))
    assert callees == ["Model.fill", "newModel", "Model.check", "Base.Configure", "Client.Get", "Do", "Open"]


def test_a_local_of_the_same_name_is_no_use(module):
    assert names(module.users(module.find("shed", "trim"))) == ["Model.fill"]


def test_lists_methods(module):
    assert names(module.methods(module.find("shed", "Model"))) == ["Model.fill", "Model.check"]
    assert names(module.find_all("shed", "fill")) == ["Model.fill"]


def test_of_two_builds_the_first_counts(module):
    assert module.find("shed", "flavour").path == "shed/a_build.go"
