# The store of each of the config's `networks`, on which `transfer` and `benchmark` build.

# The wildcard `network` is a network's name, in a form that is safe in a path.
NETWORKS = {slug(name): name for name in CONFIG.networks}
NETWORK_STORE = f"{PARTS}/networks/stores/{{network}}"
STORES = expand(NETWORK_STORE, network=NETWORKS)


rule network_store:
    """Join the ingested files of one network into a store."""
    input:
        paths=lambda w: ingested_files(NETWORKS[w.network]),
        test_paths=[],
        recipe=stage("data.store.assemble.assemble"),
    output:
        store=directory(NETWORK_STORE),
        cleaning=f"{PARTS}/networks/cleaning/{{network}}.parquet",
    log:
        f"{LOGS}/network_store/{{network}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=70, minutes_per_gb=2),
    params:
        read_settings=lambda w: ingest_settings(CONFIG.networks[NETWORKS[w.network]]),
        # A feature that is constant in one network may still tell it from another.
        keep_constant="transfer" in CONFIG.studies,
    shell:
        RUN_STAGE
