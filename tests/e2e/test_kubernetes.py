"""The patch for a pod, jitprobe's image, and a report with the pod's history."""

import json
import re
from datetime import datetime, timezone

import pytest
from harness import BUILD, FIXTURES, ROOT, execute, jitprobe, json_of, report_of

TOOLS = ROOT / ".toolchain/kubernetes/bin"
TRACE = FIXTURES / "traces/cold.jitprobe"
# The classes of Kubernetes' client are generated from its schema. This walks them strictly.
CHECK_SCHEMA = """
import json, re, sys
from kubernetes.client import models

def check(value, kind, path):
    if item := re.fullmatch(r"list\\[(.*)\\]", kind):
        assert isinstance(value, list), path
        for each in value:
            check(each, item[1], path)
    elif kind.startswith("V1"):
        model = getattr(models, kind)
        names = {key: name for name, key in model.attribute_map.items()}
        assert isinstance(value, dict) and set(value) <= set(names), (path, value)
        model(**{names[key]: each for key, each in value.items()})  # It refuses a missing field.
        for key, each in value.items():
            check(each, model.openapi_types[names[key]], f"{path}.{key}")
    else:
        assert type(value).__name__ == kind.partition("(")[0], (path, value, kind)

check(json.load(sys.stdin), sys.argv[1], "")
"""


def pod_with(image, arguments):
    container = {"name": "model", "image": image, "args": arguments}
    container["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    spec = {"containers": [container], "volumes": [{"name": "data", "emptyDir": {}}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "server"}, "spec": spec}


def patched(document, *options):
    if not (TOOLS / "kubectl").exists():
        pytest.skip("needs kubectl and Kubernetes' client for Python")
    patch = jitprobe("env", "--format", "kubernetes", "--container", "model", *options)
    assert (patch.returncode, patch.stderr) == (0, "")
    command = [TOOLS / "kubectl", "patch", "--local", "-f", "-", "-o", "json", "-p", patch.stdout]
    result = execute(*command, input=json.dumps(document))
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def passes_schema(document):
    command = [TOOLS / "python", "-c", CHECK_SCHEMA, f"V1{document['kind']}"]
    return execute(*command, input=json.dumps(document)).returncode == 0


def test_a_patched_pod_and_job_pass_the_schema():
    pod = patched(pod_with("app", ["a"]), "--until", "output:^ready$", "--", "python3")
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job"}}
    job["spec"] = {"template": {"spec": pod_with("app", [])["spec"]}}
    job = patched(job, "--template", "--", "python3")
    assert passes_schema(pod) and passes_schema(job)
    (container,) = pod["spec"]["containers"]
    assert container["command"][-4:] == ["--until", "output:^ready$$", "--", "python3"]
    assert (container["args"], len(container["volumeMounts"])) == (["a"], 3)
    assert job["spec"]["template"]["spec"]["initContainers"] == pod["spec"]["initContainers"]
    container["volumeMount"] = container.pop("volumeMounts")
    assert not passes_schema(pod)


def test_the_patched_pods_containers_record_its_start(engines, tmp_path):
    prefix, archive = tmp_path / "prefix", tmp_path / "image.tar"
    version = jitprobe("--version").stdout.split()[1]
    assert execute("cmake", "--install", BUILD, "--prefix", prefix).returncode == 0
    assert (
        execute(ROOT / "scripts/package-image", prefix, "x86_64", version, archive).returncode == 0
    )
    engines.podman("load", "--input", archive)
    pod = pod_with(engines.image(), ["run", "/app/slow.ptx"])
    spec = patched(pod, "--", "/app/fake_app", "init")["spec"]
    for volume in spec["volumes"]:
        (tmp_path / volume["name"]).mkdir()
        (tmp_path / volume["name"]).chmod(0o777)
    for container in [*spec["initContainers"], *spec["containers"]]:
        options = ["--rm", "--read-only", "--cap-drop=ALL", "--pull=never"]
        for mount in container["volumeMounts"]:
            mode = "ro" if mount.get("readOnly") else "rw"
            options.append(f"-v={tmp_path / mount['name']}:{mount['mountPath']}:{mode}")
        if "command" in container:
            options += ["--user=1000", "--entrypoint", json.dumps(container["command"])]
        engines.podman("run", *options, container["image"], *container.get("args", []))
    report = report_of(tmp_path / "jitprobe-trace/start.jitprobe")
    assert (report["outcome"], report["sources"]) == ("ready", ["loader"])
    assert report.finding("jit")["owner"] == "/app/slow.ptx"


@pytest.mark.parametrize("words", [["--image", "x"], ["--template"], ["--", "app"]])
def test_a_pods_options_are_refused_for_other_formats(words, tmp_path):
    result = jitprobe("env", "-o", tmp_path / "trace", *words)
    assert (result.returncode, "--format kubernetes" in result.stderr) == (2, True)


def history(restarts=0, late=0):
    """A pod that waited 100 s for a node, 62.5 s for its image, and 7.5 s more."""
    with open(TRACE) as trace:
        began = json.loads(trace.readline())["wall"] // 10**9 + late

    def before(seconds):
        return datetime.fromtimestamp(began - seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")

    pod = pod_with("example.com/model:1", ["--token", "hunter2"])
    pod["spec"]["containers"][0]["env"] = [{"name": "PLAIN", "value": "hunter2"}]
    pod["metadata"] |= {"uid": "u-1", "creationTimestamp": before(170)}
    status = {"name": "model", "image": "example.com/model:1", "restartCount": restarts}
    pod["status"] = {
        "conditions": [
            {"type": "PodScheduled", "status": "True", "lastTransitionTime": before(70)}
        ],
        "containerStatuses": [status | {"state": {"running": {"startedAt": before(0)}}}],
    }
    message = (
        'Successfully pulled image "example.com/model:1" in 1m0.25s (1m2.5s including waiting). '
        "Image size: 10737418240 bytes."
    )
    events = [
        {
            "kind": "Event",
            "involvedObject": {"uid": uid, "fieldPath": "spec.containers{model}"},
            "reason": "Pulled",
            "message": message,
            "firstTimestamp": before(seconds),
            "eventTime": None,
        }
        for uid, seconds in (("u-0", 60), ("u-1", 3))
    ]
    return json.dumps(pod, indent=4), json.dumps({"kind": "List", "items": events}, indent=4)


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_scheduling_and_the_pull_join_the_start(save, tmp_path):
    pod, events = history()
    for name, text in (("pod", pod), ("events", events), ("both", f"{events}\n{pod}\n")):
        (tmp_path / name).write_bytes(save(text).encode())
    report = json_of("report", TRACE, "--kubectl", tmp_path / "both")
    alone = report_of(TRACE)
    assert (report.seconds("scheduling"), report.seconds("image-pull")) == (100, 62.5)
    assert report.seconds("container-create") == pytest.approx(8, abs=0.5)
    assert report.seconds("jit-compile") == alone.seconds("jit-compile") > 0
    assert report["total_seconds"] - alone["total_seconds"] == pytest.approx(170.5, abs=0.5)
    assert [each["title"] for each in report["findings"][:2]] == [
        "the pod waited for a node",
        "the image had to be pulled",
    ]
    assert "10.0 GiB" in report["findings"][1]["evidence"]
    files = ["--kubectl", tmp_path / "pod", "--kubectl", tmp_path / "events"]
    assert json_of("report", TRACE, *files) == report
    page = tmp_path / "page.html"
    text = jitprobe("report", TRACE, *files, "--full", "--html", page).stdout
    steps = page.read_text().partition("<h2>The pod&#39;s steps")[2].partition("</section>")[0]
    names = ["pod scheduling", "image pull", "container creation", "the start inside"]
    assert re.findall('"row">(.*?)<', steps) == names
    assert not re.search("hunter2|PLAIN", text + page.read_text() + json.dumps(report))


@pytest.mark.parametrize(
    "content, complaint",
    [
        (b"apiVersion: v1\nkind: Pod\nvalue: hunter2\n", "is not JSON from kubectl"),
        (b"", "is not JSON from kubectl"),
        (b"[" * 100_000, "is not JSON from kubectl"),
        ("{}".encode("utf-16"), "is UTF-16"),
        (b'{"items": [1, null, {"kind": 2}]}', "names no pod"),
        (lambda: history(restarts=2)[0].encode(), "is of a restart"),
        (lambda: history(late=600)[0].encode(), "began when the trace did"),
    ],
    ids=["yaml", "empty", "deep", "utf-16", "odd", "restart", "other"],
)
def test_what_is_not_this_pods_history_is_refused(content, complaint, tmp_path):
    (tmp_path / "saved").write_bytes(content() if callable(content) else content)
    result = jitprobe("report", TRACE, "--kubectl", tmp_path / "saved")
    assert (result.returncode, complaint in " ".join(result.stderr.split())) == (2, True)
    assert "hunter2" not in result.stderr
