"""How often `compare` finds a difference that is not there."""

from types import SimpleNamespace

import numpy as np

import natscene as ns
from natscene.study.comparison.groups import compare
from tests.reference.fields import gaussian_field

TRIALS = 1000
SITES, PER_SITE = 24, 5


def share_found(study, labels, **options):
    """The share of trials in which any corrected p is under 0.05."""
    rng, found = np.random.default_rng(0), []
    for _ in range(TRIALS):
        relabelled = SimpleNamespace(table=study.table.assign(**labels(rng)), settings={})
        table = compare(relabelled, by="label", resamples=399, rng=rng, **options).table
        found.append(table["p_value"].min() < 0.05)
    return np.mean(found)


def main():
    site = np.repeat(np.arange(SITES), PER_SITE)
    alphas = np.random.default_rng(1).normal(2, 0.4, SITES)[site]
    study = ns.analyze([gaussian_field((64, 64), alpha, n) for n, alpha in enumerate(alphas)])

    def by_site(rng):
        return {"label": rng.permutation(SITES)[site] % 2, "site": site}

    def by_image(rng):
        return {"label": rng.permutation(len(site)) % 2, "site": site}

    def rated(rng):
        return {"label": rng.normal(size=SITES)[site] + rng.normal(size=len(site)), "site": site}

    print("| Split of 24 sites of 5 images | `cluster` | Any `p_value` under 0.05 |\n|---|---|---|")
    for name, labels, cluster in [
        ("images at random", by_image, None),
        ("images at random", by_image, "site"),
        ("whole sites at random", by_site, "site"),
        ("whole sites at random", by_site, None),
        ("a random rating that sites share in part", rated, "site"),
    ]:
        rate = share_found(study, labels, cluster=cluster)
        print(f"| {name} | {cluster or 'not given'} | {rate:.1%} |", flush=True)


if __name__ == "__main__":
    main()
