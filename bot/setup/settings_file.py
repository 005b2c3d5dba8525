"""The private file that holds a registered App's settings."""

import yaml

from bot.environment import GITHUB_API_URL, Environment
from bot.setup.registration import App

CLOUD_SQL_URL = "postgresql://USER:PASSWORD@/DATABASE?host=/cloudsql/PROJECT:REGION:INSTANCE"


def settings_text(environment: Environment, app: App, for_app_engine: bool) -> str:
    """Unquoted and one line a value, which is all that `docker run --env-file` reads."""
    settings = {
        "TFTRIAGE_DRY_RUN": "1",
        "TFTRIAGE_REPOS": ",".join(environment.repos),
        "TFTRIAGE_APP_ID": str(app.id),
        "TFTRIAGE_WEBHOOK_SECRET": app.webhook_secret,
        "TFTRIAGE_CLIENT_ID": app.client_id,
        "TFTRIAGE_CLIENT_SECRET": app.client_secret,
        "TFTRIAGE_PRIVATE_KEY": "\\n".join(app.pem.splitlines()),
    }
    if environment.api_url != GITHUB_API_URL:
        settings["TFTRIAGE_GITHUB_API_URL"] = environment.api_url
    heading = "# tftriage's secrets. Set TFTRIAGE_DRY_RUN to 0 to let it write to GitHub.\n"
    if for_app_engine:
        return heading + yaml.safe_dump({"env_variables": {"DATABASE_URL": CLOUD_SQL_URL} | settings}, sort_keys=False)
    return heading + "".join(f"{name}={value}\n" for name, value in settings.items())
