import shlex

from executor.checks import check_host
from executor.fleet.queue import entries
from executor.fleet.request import Request
from executor.fleet.supervisor import open_entries, run_routes
from recorder import InputError
from scenarios.official.checkout import source_name
from scenarios.route_file import read_route_file
from scoring.rule_sets import BENCH2DRIVE, CORE
from tachograph.commands.choices import Options, agent_of, hosting_of, only_with
from tachograph.progress import Display
from tachograph.terminal import tell


def run(options: Options) -> None:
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
    if options["slurm"]:
        from tachograph.commands.slurm import submit

        if submit(request, options):
            return
    else:
        drive(request)
    if lost := [entry.name for entry in entries(request) if entry.is_lost()]:
        tell(f"Lost to the simulator on every attempt: {', '.join(lost)}. A higher --retries tries them again.")
    tell(f"Recorded. To score it: tachograph score {shlex.quote(str(request.out))}")


def drive(request: Request, wait_for_others: bool = True) -> None:
    waiting = open_entries(request)
    findings = list(check_host(request.hosting, request.out, len(waiting))) if waiting else []
    if fault := next((finding for finding in findings if finding.verdict == "fault"), None):
        raise InputError(fault.text)
    with Display(CORE if request.stop_on else BENCH2DRIVE) as display:
        for finding in findings:
            if finding.verdict == "warning":
                display.warn(f"Warning: {finding.text}")
        run_routes(request, waiting, display, wait_for_others)
