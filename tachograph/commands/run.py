import shlex

from executor.checks import check_host
from executor.runner.queue import route_jobs
from executor.runner.request import Request
from executor.runner.run_folder import set_crashes_aside
from executor.runner.supervisor import open_jobs, run_routes
from recorder import InputError
from recorder.attempt import Gap
from scenarios.official.checkout import source_name
from scenarios.route_file import read_route_file
from scoring.rule_sets import BENCH2DRIVE, CORE
from tachograph.commands.choices import Options, agent_of, hosting_of, only_with
from tachograph.progress import Display
from tachograph.terminal import some, tell

_INCOMPLETE = 3


def run(options: Options) -> int:
    """Returns the exit status."""
    only_with(options, [name for name in options if name.startswith("slurm_")], options["slurm"], "--slurm")
    only_with(options, ["official_criteria"], checkout := options["bench2drive"], "--bench2drive")
    if checkout:
        source_name(checkout)  # refuses what is no checkout
    hosting, agent = hosting_of(options), agent_of(options)
    request = Request(
        read_route_file(options["routes"]),
        agent,
        options["out"],
        hosting,
        subset=options["routes_subset"],
        tick_cap=options["tick_cap"] or None,
        checkout=checkout and checkout.absolute(),
        **{name: options[name] for name in ("repetitions", "seed", "stop_on", "retries", "official_criteria")},
    )
    if options["redrive"]:
        tell(f"Routes on which the agent crashed, to be driven again: {set_crashes_aside(request)}")
    if options["slurm"]:
        from tachograph.commands.slurm import submit

        if submit(request, options):
            return 0
    else:
        drive(request)
    gaps = {job.name: history.gap for job in route_jobs(request) if not (history := job.history()).counted}
    for gap in Gap:
        if names := [name for name in gaps if gaps[name] is gap]:
            remedy = "A higher --retries" if gap is Gap.LOST else "The same command"
            tell(f"No result: {gap.value} ({len(names)}): {some(names)}. {remedy} tries them again.")
    tell(f"Recorded. To score it: tachograph score {shlex.quote(str(request.out))}")
    return _INCOMPLETE if gaps else 0


def drive(request: Request, wait_for_others: bool = True) -> None:
    waiting = open_jobs(request)
    findings = list(check_host(request.hosting, request.out, len(waiting))) if waiting else []
    if fault := next((finding for finding in findings if finding.verdict == "fault"), None):
        raise InputError(fault.text)
    with Display(CORE if request.stop_on else BENCH2DRIVE) as display:
        for finding in findings:
            if finding.verdict == "warning":
                display.warn(f"Warning: {finding.text}")
        run_routes(request, waiting, display, wait_for_others)
