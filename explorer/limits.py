"""How large a scene the page takes. Files, links and edits all pass through here; the commands take larger ones."""

from engine import InputError, Scenario
from engine.estimators.registry import find_method


def check_scene(scene: Scenario) -> None:
    radios = len(scene.anchors) + len(scene.nodes)
    for what, size, limit in [
        ("anchors", len(scene.anchors), 100),
        ("nodes", len(scene.nodes), 20),
        ("walls", len(scene.walls), 1000),
        ("k", scene.k, 1000),
        ("particles", scene.particles, 1000),
        ("iterations", scene.iterations, 200),
        ("replicates", scene.replicates, 5000),
        ("anchors × k", radios * scene.k, 20_000),
        ("anchors × particles²", radios * scene.particles**2, 25_000_000),
        ("anchors × k × replicates", radios * scene.k * scene.replicates, 10_000_000),
    ]:
        if size > limit:
            raise InputError(f"{what}: {size:,} is more than the page takes ({limit:,}). The commands take more.")
    for name in scene.methods:
        if scene.methods.count(find_method(name).name) > 1:
            raise InputError(f"methods: {name} is listed more than once.")


def fits(scene: Scenario) -> bool:
    try:
        check_scene(scene)
    except InputError:
        return False
    return True
