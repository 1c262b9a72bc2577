"""The published methods, and foldstore's own best, as features and a model under one name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """What `--recipe` stands for in `evaluate` and `train`."""

    features: tuple[str, ...]
    model: str
    scaling: str
    summary: str


RECIPES = {
    "pbf": Recipe(
        ("ss_cbf11", "ss_position"),
        "svm:grid=paper",
        "standard",
        "class from the content and positions of secondary structure (Dai et al. 2013)",
    ),
    "supersecondary": Recipe(
        ("ss_base7", "ss_motifs"),
        "svm:grid=paper",
        "standard",
        "class from the order of helices and strands (scirp.org, paper 72314)",
    ),
    "torsion-lda": Recipe(
        ("tripeptide_content",),
        "mahalanobis",
        "standard",
        "class from a library of tripeptides' backbone angles (Bae et al.)",
    ),
    "pfp-rfsm": Recipe(
        ("aac", "ss_content", "rsa_mean", "torsion_mean", "pssm_summary", "neighbours", "motifs"),
        "rf:trees=300,max_features=60",
        "range",
        "fold from profiles, neighbours and motifs, by a random forest (Li, Wu and Chen 2013)",
    ),
    "best": Recipe(
        ("esm2", "ss_cbf11", "neighbours:k=1"),
        "transfer",
        "balanced",
        "class or fold from ESM-2, by the recipe that did best on SCOPe",
    ),
}
