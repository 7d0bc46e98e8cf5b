"""The ways to train another model. A new one is a function and an entry here, simplest first."""

from fairvis.remedies.bench import Strategy
from fairvis.remedies.strategies import columns, constraint, rows, settings

STRATEGIES = (
    Strategy(
        "drop",
        "Drop a proxy",
        "The model is trained without columns that give the group away.",
        "The proxies of the data checks",
        columns.drop,
        effort=6,
    ),
    Strategy(
        "plain",
        "Retrain as it is",
        "The model is trained on the labels, with no repair.",
        "No repair",
        settings.plain,
        effort=0,
    ),
    Strategy(
        "reweigh",
        "Reweigh the rows",
        "In training, people count for more if their label is rare in their group.",
        "Kamiran and Calders, 2012, as in AIF360",
        rows.reweigh,
        effort=4,
    ),
    Strategy(
        "settings",
        "Search the settings",
        "The model is trained with the settings that gave the smallest gap.",
        "Parfait-ML: Tizpaz-Niari et al., 2022",
        settings.search,
        effort=6,
    ),
    Strategy(
        "suspects",
        "Remove suspect labels",
        "Labels that seem to turn on the group are left out of training.",
        "Fairway: Chakraborty et al., 2020",
        rows.without_suspects,
        effort=2,
    ),
    Strategy(
        "rebalance",
        "Rebalance the rows",
        "Made-up rows give the group and the others as many examples of each label.",
        "Fair-SMOTE: Chakraborty et al., 2021",
        rows.rebalance,
        effort=2,
    ),
    Strategy(
        "combine",
        "Combine two models",
        "A model trained for accuracy is averaged with one trained on equal rates.",
        "MAAT: Chen et al., 2022",
        rows.combine,
        effort=1,
    ),
    Strategy(
        "constraint",
        "Train under a constraint",
        "In training, the model is penalised for the gap.",
        "Agarwal et al., 2018, by fairlearn",
        constraint.constrain,
        effort=4,
    ),
    Strategy(
        "mask",
        "Mask the attribute",
        "The model learns with the group, and decides with a guess of it.",
        "FairMask: Peng et al., 2023",
        columns.mask,
        effort=1,
    ),
    Strategy(
        "untie",
        "Remove the proxies' dependence",
        "Each group's average is taken off the amounts, and the protected column is dropped.",
        "LTDD: Li et al., 2022",
        columns.untie,
        effort=1,
    ),
)
