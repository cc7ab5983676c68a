"""What can be checked of the launch files without a cluster."""

from pathlib import Path

import kubernetes_validate
import pytest
import yaml

SWEEPS = Path(__file__).parents[2] / "sweeps"
KUBERNETES = "1.33"


def test_the_kubernetes_files_keep_to_its_schema_and_the_volume_outlives_the_job():
    job, volume = (yaml.safe_load((SWEEPS / name).read_text()) for name in ("kuberay.yaml", "kuberay_volume.yaml"))
    cluster = job["spec"]["rayClusterSpec"]
    head, *workers = (each["template"] for each in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]))
    for resource in (volume, *({"apiVersion": "v1", "kind": "Pod", **each} for each in (head, *workers))):
        kubernetes_validate.validate(resource, KUBERNETES, strict=True)

    assert head["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"] == volume["metadata"]["name"]
    assert f"--out {head['spec']['containers'][0]['volumeMounts'][0]['mountPath']}/" in job["spec"]["entrypoint"]
    assert cluster["authOptions"]["mode"] == "token"


@pytest.mark.parametrize("out", ["$HOME/runs/many", "runs/many"])
def test_nothing_is_written_where_ray_would_delete_it(command, tmp_path, monkeypatch, released, out):
    (unpacked := tmp_path / "runtime_resources/working_dir_files/_ray_pkg_1").mkdir(parents=True)
    monkeypatch.chdir(unpacked)
    assert "which Ray deletes" in command("sweep", SWEEPS / "many.toml", "--out", out).err
    assert "which Ray deletes" in command("export", released / "table", "--to", "python", "--out", "model.py").err
    assert not list(unpacked.iterdir())


def test_ray_clients_address_is_refused_with_a_remedy(command, tmp_path):
    ran = command("sweep", SWEEPS / "many.toml", "--out", tmp_path / "run", "--address", "ray://127.0.0.1:10001")
    assert "ray job submit" in ran.err
