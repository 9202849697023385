from django.apps import AppConfig


class LeveretConfig(AppConfig):
    name = "leveret.contrib.django"
    label = "leveret"
