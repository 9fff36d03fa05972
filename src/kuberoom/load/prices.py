"""Loading the price lists that the flag or the settings name."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from kuberoom.clients.addresses import is_address, shown_address
from kuberoom.errors import InputError
from kuberoom.formats.files import display_name, read_text
from kuberoom.formats.prices import parse_prices
from kuberoom.formats.settings import Settings, settings_path
from kuberoom.load.inputs import PathLike, as_paths
from kuberoom.model.prices import MachineType, Prices, PriceSettings


def load_prices(
    lists: PathLike | Sequence[PathLike], settings: Settings, config: PathLike | None
) -> Prices | None:
    """None where there is neither a list nor a rate. A later list adds to the earlier ones."""
    return prices_of(load_rows(lists, settings, config), settings.prices)


def load_rows(
    lists: PathLike | Sequence[PathLike], settings: Settings, config: PathLike | None
) -> list[MachineType] | None:
    """The rows as they are listed, or None where no list is named."""
    stated, folder = settings.prices, (settings_path(config) or Path()).parent
    named = as_paths(lists) or [
        name if "://" in name else str(folder / name) for name in as_paths(stated.lists)
    ]
    return [row for name in named for row in _rows(name)] if named else None


def prices_of(rows: Sequence[MachineType] | None, stated: PriceSettings) -> Prices | None:
    if rows is None and stated.core_hour is None:
        return None
    found: dict[str, dict[str, MachineType]] = {}
    for row in rows or ():
        regions = found.setdefault(row.name.lower(), {})
        regions[row.region] = _over(regions.get(row.region), row)
    share = 1 - stated.discount / 100
    types = {
        name: tuple(_discounted(_over(regions.get(""), row), share) for row in regions.values())
        for name, regions in found.items()
    }
    return Prices(types, stated)


def _rows(name: str) -> list[MachineType]:
    if is_address(name):
        shown, rows = shown_address(name), list(_downloaded(name))
    else:
        shown = display_name(name)
        rows, _ = parse_prices(read_text(name), shown)
    if not any(row.price_hour or row.spot_price_hour for row in rows):
        raise InputError(f"{shown}: it has no hourly Linux price")
    return rows


def _downloaded(address: str) -> Iterator[MachineType]:
    from kuberoom.clients.download import download, is_same_host

    seen, page = set[str](), address
    while page:
        if page in seen or not is_same_host(address, page):
            cause = "its next page is elsewhere, or comes twice" if seen else "not a valid address"
            raise InputError(f"{shown_address(address)}: {cause}")
        seen.add(page)
        rows, following = parse_prices(download(page), shown_address(page))
        yield from rows
        page = following or ""


def _over(earlier: MachineType | None, row: MachineType) -> MachineType:
    known = {key: value for key, value in asdict(row).items() if value not in {None, ""}}
    return replace(earlier, **known) if earlier else row


def _discounted(row: MachineType, share: float) -> MachineType:
    return replace(
        row,
        price_hour=row.price_hour and row.price_hour * share,
        spot_price_hour=row.spot_price_hour and row.spot_price_hour * share,
    )
