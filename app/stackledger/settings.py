"""Configuration. Each field is also the environment variable `STACKLEDGER_<NAME>`."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

MEGABYTE = 1_000_000


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STACKLEDGER_", env_ignore_empty=True)

    data_dir: Path = Path("stackledger-data")
    database_url: str | None = None
    blob_url: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    run_jobs: bool = True
    job_concurrency: PositiveInt = 2
    worker_timeout_seconds: PositiveFloat = 10
    cache_bytes: PositiveInt = 150 * MEGABYTE

    max_body_bytes: PositiveInt = 1500 * MEGABYTE
    max_json_bytes: PositiveInt = 128 * MEGABYTE
    max_decompressed_bytes: PositiveInt = 1000 * MEGABYTE
    max_cells: PositiveInt = 60_000_000
    max_models: PositiveInt = 2000
    max_text_length: PositiveInt = 4000
    max_provenance_bytes: PositiveInt = 64_000
    max_json_depth: PositiveInt = 16
    max_replicates: PositiveInt = 100_000
    max_queued_analyses: PositiveInt = 100
    max_heavy_requests: PositiveInt = 4
    heavy_bytes: PositiveInt = 8 * MEGABYTE
