import pytest

from rules.labels.learning import Example, learn_services
from rules.provider.provider import PathLabel, Provider
from rules.source.resources import Resource

SERVICES = {"acme_cluster": "containers", "acme_subnet": "network", "acme_site": "web"}
PROVIDER = Provider(
    repository="example/terraform-provider-acme",
    name="acme",
    prefix="acme_",
    resources={name: Resource(name=name, package=f"internal/services/{each}") for name, each in SERVICES.items()},
    path_labels={"network": (PathLabel("*", "service/networking"),)},
)
OWN, OTHER, STRAY = "service/kubernetes-cluster", "service/registry", "service/networking"


def learnt(issues, resources=("acme_cluster",)):
    examples = [Example(number=n, resources=resources, labels=tuple(each.split())) for n, each in enumerate(issues)]
    return learn_services(examples, PROVIDER)


@pytest.mark.parametrize(
    "issues",
    [
        [f"bug {OWN}"] * 3 + ["bug"] * 20,
        [f"{OWN} {STRAY}"] * 3 + [STRAY] * 4,
        [OWN] * 3 + [OTHER],
        [OTHER] * 100 + [OWN] * 30,
        ["service/kubernetescluster"] * 2 + [OWN],
    ],
)
def test_a_consistent_label_is_learnt(issues):
    assert learnt(issues) == {"acme_cluster": OWN}


@pytest.mark.parametrize(
    "issues",
    [
        [OWN] * 2,
        [STRAY] * 10,
        ["service/web"] * 10,
        [OWN, OTHER] * 5,
        [f"{OWN} {OTHER}"] * 5,
        [OWN] * 3 + [STRAY] * 20,
    ],
)
def test_accidents_strays_and_disagreement_teach_nothing(issues):
    assert learnt(issues) == {}


@pytest.mark.parametrize("resources", [("acme_subnet",), ("acme_cluster", "acme_site"), ("acme_unknown",)])
def test_listed_services_and_issues_about_several_teach_nothing(resources):
    assert learnt([OWN] * 5, resources) == {}
