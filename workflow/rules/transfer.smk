# The study across networks, which leaves out each network in turn.

from featpop.studies.transfer.deliverables import DELIVERABLES as TRANSFER_FILES
from featpop.studies.transfer.settings import SETTING_TITLES

TRANSFER = CONFIG.transfer

NETWORK_ROWS = f"{PARTS}/transfer/networks/{{network}}.npz"
NETWORK_VOTES = f"{PARTS}/transfer/votes/{{network}}.parquet"
# Features have the first network's names and units, so the detector reads that network's format.
FIRST_READ_SETTINGS = next(iter(CONFIG.networks.values())).read_settings()


include: "functions/transfer.smk"


rule networks:
    """Match the features that all networks share, and draw each network's rows."""
    input:
        stores=STORES,
        recipe=stage("studies.transfer.networks.draw_networks"),
    output:
        **tidy_results("transfer", "attacks", "columns"),
        networks=expand(NETWORK_ROWS, network=NETWORKS),
    log:
        f"{LOGS}/networks.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=600 + 100 * len(NETWORKS), minutes=10, mb_per_gb=50),
    params:
        network_configs={
            name: {"read_settings": network.read_settings(), "datasets": network.datasets}
            for name, network in CONFIG.networks.items()
        },
        settings=TRANSFER.model_dump(),
        seed=SEED,
    shell:
        RUN_STAGE


rule transfer_vote:
    """Let the rankers vote on the features of each attack of one network."""
    input:
        network=NETWORK_ROWS,
        recipe=stage("studies.transfer.selection.vote", uses=modules_of(*TRANSFER.rankers)),
    output:
        votes=NETWORK_VOTES,
    log:
        f"{LOGS}/transfer_vote/{{network}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=1000, minutes=60),
    params:
        settings=TRANSFER.model_dump(),
        seed=SEED,
    shell:
        RUN_STAGE


rule transfer_shortlist:
    """Select the shortlist from all networks."""
    input:
        networks=rules.networks.output.networks,
        votes=expand(NETWORK_VOTES, network=NETWORKS),
        recipe=stage("studies.transfer.selection.select_shortlist", uses=modules_of("lightgbm")),
    output:
        **tidy_results("transfer", "shortlist"),
    log:
        f"{LOGS}/transfer_shortlist.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700 + 50 * len(NETWORKS), minutes=30),
    params:
        settings=TRANSFER.model_dump(),
        seed=SEED,
    shell:
        RUN_STAGE


rule transfer_shortlist_without:
    """Select a shortlist from all networks but one, to be tested on that one."""
    input:
        networks=lambda w: files_of_other_networks(NETWORK_ROWS, w.network),
        votes=lambda w: files_of_other_networks(NETWORK_VOTES, w.network),
        recipe=stage("studies.transfer.selection.select_shortlist", uses=modules_of("lightgbm")),
    output:
        shortlist=f"{PARTS}/transfer/shortlists/{{network}}.parquet",
    log:
        f"{LOGS}/transfer_shortlist_without/{{network}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700 + 50 * len(NETWORKS), minutes=30),
    params:
        settings=TRANSFER.model_dump(),
        seed=SEED,
    shell:
        RUN_STAGE


rule transfer_evaluate:
    """Test the detector and its controls on one left-out network, in one setting."""
    input:
        left_out=NETWORK_ROWS,
        other_networks=lambda w: files_of_other_networks(NETWORK_ROWS, w.network),
        shortlist=rules.transfer_shortlist_without.output,
        recipe=stage("studies.transfer.evaluation.evaluate", uses=modules_of("lightgbm")),
    output:
        scores=f"{PARTS}/transfer/scores/{{network}}/{{setting}}.parquet",
    log:
        f"{LOGS}/transfer_evaluate/{{network}}/{{setting}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=900 + 50 * len(NETWORKS), minutes=10 + TRANSFER.repeats * len(TRANSFER.labels)),
    params:
        setting="{setting}",
        read_settings=FIRST_READ_SETTINGS,
        settings=TRANSFER.model_dump(),
        seed=SEED,
    shell:
        RUN_STAGE


rule transfer_gather:
    """Collect the votes and scores of all networks."""
    input:
        networks=rules.networks.output.networks,
        network_votes=expand(NETWORK_VOTES, network=NETWORKS),
        scores=expand(rules.transfer_evaluate.output, network=NETWORKS, setting=SETTING_TITLES),
        recipe=stage("studies.transfer.gather.gather_results"),
    output:
        **tidy_results("transfer", "evaluation", "controls", "votes", "features"),
    log:
        f"{LOGS}/transfer_gather.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700 + 50 * len(NETWORKS), minutes=10),
    params:
        settings=TRANSFER.model_dump(),
    shell:
        RUN_STAGE


rule transfer_detector:
    """Train a detector on all networks, and save it with the attack rows that adapting needs."""
    input:
        networks=rules.networks.output.networks,
        recipe=stage("studies.transfer.gather.train_detector"),
    output:
        files=[f"{OUT}/transfer/detector.npz", f"{OUT}/transfer/detector.attacks.npz"],
    log:
        f"{LOGS}/transfer_detector.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=900 + 50 * len(NETWORKS), minutes=10),
    params:
        read_settings=FIRST_READ_SETTINGS,
        settings=TRANSFER.model_dump(),
        seed=SEED,
    shell:
        RUN_STAGE


TRANSFER_RESULTS = result_files_of(rules.networks, rules.transfer_shortlist, rules.transfer_gather)


rule transfer_section:
    """Write the answer, tables and figures of the study across networks."""
    input:
        results=TRANSFER_RESULTS,
        recipe=stage("studies.transfer.findings.build_section"),
    output:
        section=f"{PARTS}/transfer-section.json",
        files=declared_files(TRANSFER_FILES),
    log:
        f"{LOGS}/transfer_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700, minutes=10),
    params:
        results=results_of("transfer"),
        deliverables=asdict(TRANSFER_FILES),
    shell:
        RUN_STAGE


SECTIONS += [rules.transfer_section.output.section]
RESULT_FILES += TRANSFER_RESULTS + result_files_of(rules.transfer_detector, rules.transfer_section)
