import os

import environ

from tests.settings import *  # noqa: F403

DATABASES = {"default": environ.Env.db_url_config(os.environ["BLAMEBOARD_TEST_DATABASE"])}
