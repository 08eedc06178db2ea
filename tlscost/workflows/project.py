"""Takes over a user's own build: says what comes from it, and finds a tree that builds."""

from dataclasses import replace

from tlscost.profiler.backends.interface import Tree
from tlscost.profiler.backends.registry import backend_named
from tlscost.profiler.build.failure import BuildError
from tlscost.profiler.build.firmware import prepare_firmware
from tlscost.profiler.build.programs import prepare_programs
from tlscost.profiler.build.project import Project
from tlscost.profiler.build.request import BuildRequest
from tlscost.profiler.progress import Progress
from tlscost.targets import Target
from tlscost.text.formatting import counted
from tlscost.tls.libraries import LIBRARY_TITLES


def take_project(
    request: BuildRequest, target: Target, jobs: int, progress: Progress
) -> BuildRequest:
    """An SDK's tree may be a fork that needs its drivers. Upstream's then gets its options."""
    project = request.config
    if not isinstance(project, Project):
        return request
    backend, title = backend_named(request.library_name), LIBRARY_TITLES[request.library_name]
    tree = backend.tree_of(project)
    has_its_tree = request.library == str(tree.folder)
    taken = [f"{title} {tree.version} in {tree.folder}"] if has_its_tree else []
    if project.optimisation and not request.optimisation:
        taken.append(project.optimisation)
    taken += [counted(len(project.search_flags), "include folder")]
    taken += [counted(len(project.macro_flags), "macro")]
    progress.note(f"From {project.database}: {', '.join(taken)}.{_of_core(project, target)}")
    if not has_its_tree:
        return _on_other_tree(request, project, tree, request.library)
    try:
        _build(request, target, jobs, progress)
    except BuildError as error:
        upstream = _on_other_tree(request, project, tree, tree.upstream)
        # If this fails too, the options are at fault and not the tree.
        _build(upstream, target, jobs, progress)
        progress.note(
            f"That tree does not build alone ({error.cause}), so upstream's {tree.upstream} is "
            f"built with its options. What the tree changes in {title} is not measured."
        )
        return upstream
    return request


def _build(request: BuildRequest, target: Target, jobs: int, progress: Progress) -> None:
    class Trial(Progress):
        """What else there is to say, the command says of the build that it makes."""

        def building(self, message: str) -> None:
            progress.building(message)

    if target.is_host:
        prepare_programs(request, jobs, Trial())
    else:
        prepare_firmware(target, request, jobs, Trial())


def _on_other_tree(
    request: BuildRequest, project: Project, tree: Tree, library: str
) -> BuildRequest:
    """The manifest must tell that the project's own source was not what ran."""
    differing = {**project.not_reproduced, "the project's own tree, of version": [tree.version]}
    return replace(request, library=library, config=replace(project, not_reproduced=differing))


def _of_core(project: Project, target: Target) -> str:
    if target != project.target:
        return f" It is compiled for {project.core or 'the host'}, and the target is {target}."
    if not project.core:
        return ""
    if target.is_host:
        return f" No emulated core is like {project.core}, so the target is the host."
    return f" The target is {target}, the emulated core nearest to {project.core}."
