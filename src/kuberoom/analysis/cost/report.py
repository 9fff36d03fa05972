"""Money a month, as reports hold it. Every amount is a whole number of cents."""

from kuberoom.analysis.nodes.bill import Bill
from kuberoom.model.report import Record


class Split(Record, frozen=True):
    """The four parts add up to `total`. `used` and `unused` are None if nothing was measured.

    `unmeasured` is requested, and its use is not known.
    """

    name: str | None
    total: float
    used: float | None
    unused: float | None
    unmeasured: float
    unrequested: float


class Saving(Record, frozen=True):
    """These nodes drain in this order. Unless it is `complete`, others were not tried."""

    nodes: tuple[str, ...]
    price_month: float
    complete: bool


class Cost(Bill, frozen=True):
    """There is no `split` where the pods or all prices are unknown.

    The pools add up to the whole. So do the namespaces, or the owners, with what is unrequested.
    With a `namespace`, the pods of all others come under the name None.
    """

    namespace: str | None = None
    split: Split | None = None
    by_pool: tuple[Split, ...] = ()
    by_namespace: tuple[Split, ...] = ()
    by_owner: tuple[Split, ...] = ()
    saving: Saving | None = None
    proposed_saving: Saving | None = None


class Share(Record, frozen=True):
    name: str | None
    total: float


class RequestCost(Record, frozen=True):
    """What requests at rest are worth, and what they were worth `before` a change.

    The `unpriced` workloads are in neither sum, and a sum of nothing but those is None.
    """

    price_month: float | None
    before: float | None
    by_namespace: tuple[Share, ...]
    by_owner: tuple[Share, ...]
    unpriced: tuple[str, ...]
