import pytest

from leveret.core.errors import InvalidValue
from leveret.core.extras import load_extras
from leveret.core.keys import Parameters
from leveret.core.options import Options
from leveret.core.specs import Catalog, TaskBuilder, TaskSpec, builder_by_name, resolve


def spec(name="shop.send", aliases=(), **options):
    module, function = name.split(".")
    parameters = Parameters(["customer", "text"], {"text": "hi"})
    return TaskSpec(name, module, function, aliases, Options.parse(options), parameters)


LIMITED = spec(
    priority=3, unique=True, concurrency=2, concurrency_key="{customer}", rate_limit="5/m"
)


def test_a_spec_survives_being_published():
    assert TaskSpec.loads(LIMITED.dumps()) == LIMITED


@pytest.mark.parametrize(
    ("name", "module", "found"),
    [
        ("shop.send", "", "shop.send"),
        ("old.send", "", "shop.send"),
        ("send", "mail", "mail.send"),
        ("send", "__main__", None),
        ("bill", "__main__", "shop.bill"),
        ("bill", "mail", None),
        ("system", "os", None),
    ],
)
def test_finding_a_task_by_name(name, module, found):
    catalog = Catalog([spec(aliases=("old.send",)), spec("mail.send"), spec("shop.bill")])
    assert getattr(catalog.find(name, module), "name", None) == found


def test_limits_are_shared_only_within_a_group():
    def keys(name, **group):
        options = {"unique": True, "concurrency": 1, "rate_limit": "1/s", **group}
        task = TaskBuilder(spec(name, **options)).task("[1]", "{}")
        return {task.unique_key, task.concurrency_key, task.rate_key}

    assert len(keys("a.one") | keys("a.two")) == 6
    assert len(keys("a.one", limit_group="g") | keys("a.two", limit_group="g")) == 4


def test_a_task_carries_only_the_overrides_that_its_worker_applies():
    assert TaskBuilder(spec(timeout=5)).task("[]", "{}").extras is None
    task = TaskBuilder(spec(timeout=5), Options(timeout=9.0, priority=1)).task("[]", "{}")
    assert load_extras(task.extras) == {"options": {"timeout": 9}}


def test_a_name_resolved_late_gives_the_same_task():
    overrides = Options(queue_name="mail", timeout=9.0)
    early = builder_by_name(Catalog(), "send", "shop", overrides).task("[7]", "{}")
    known = builder_by_name(Catalog([LIMITED]), "send", "shop", overrides).task("[7]", "{}")
    late = resolve(LIMITED, early.id, early.args, early.kwargs, early.extras)
    assert not early.options.resolved
    assert late == known._replace(id=early.id)


@pytest.mark.parametrize(
    ("args", "kwargs"), [("{}", "{}"), ("[]", "[]"), ("[" * 500_000 + "]" * 500_000, "{}")], ids=len
)
def test_arguments_of_the_wrong_shape_are_refused_not_a_crash(args, kwargs):
    with pytest.raises(InvalidValue, match="arguments"):
        resolve(LIMITED, "id", args, kwargs, None)
