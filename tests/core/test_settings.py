import pytest

from leveret.core.errors import InvalidValue
from leveret.core.settings import Settings


def read(**environment):
    return Settings.from_environment(environment)


def test_the_first_variable_that_is_set_wins():
    assert read(LEVERET_POOL_SIZE="2", LAPINQ_POOL_SIZE="3").pool_size == 2
    assert read(LEVERET_POOL_SIZE=" ", LAPINQ_POOL_SIZE="3").pool_size == 3
    assert read(DATABASE_URL="a", LEVERET_DATABASE_URL="b").database_url == "b"
    assert read(DATABASE_URL="a").database_url == "a"
    assert read(POOL_SIZE="2") == Settings()


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("json_log", " Yes ", True),
        ("auto_migrate", "0", False),
        ("log_level", "warn", "WARNING"),
        ("api_prefix", "v2/", "/v2"),
        ("api_prefix", "/", ""),
        ("cors_origins", "https://A.test/, http://b.test", ("https://a.test", "http://b.test")),
        ("heartbeat_interval", ".5", 0.5),
    ],
)
def test_values_as_people_type_them(name, text, value):
    assert getattr(read(**{f"LEVERET_{name.upper()}": text}), name) == value


@pytest.mark.parametrize(
    ("variable", "text"),
    [
        ("LEVERET_POOL_SIZE", "0"),
        ("LAPINQ_POOL_SIZE", "ten"),
        ("LEVERET_RATE_LIMIT", "-1"),
        ("LEVERET_HEARTBEAT_INTERVAL", "nan"),
        ("LEVERET_DB_TIMEOUT", "inf"),
        ("LEVERET_JSON_LOG", "maybe"),
        ("LEVERET_LOG_LEVEL", "loud"),
        ("LEVERET_API_PREFIX", "/{id}"),
    ],
)
def test_a_bad_value_names_its_variable(variable, text):
    with pytest.raises(InvalidValue, match=f"^{variable} must be"):
        read(**{variable: text})


def test_secrets_stay_out_of_the_repr():
    assert "hunter2" not in repr(read(LEVERET_API_KEY="hunter2", DATABASE_URL="x://a:hunter2@b"))


def test_what_follows_from_the_settings():
    settings = Settings(heartbeat_interval=2, keep_completed_days=1, keep_failed_days=0)
    assert settings.lease == 6
    assert settings.retention == {"completed": 86400, "failed": 0, "cancelled": 0, "expired": 0}
