"""Values as people read them, in a terminal, a notebook or a report."""

_LIST_LIMIT = 8


def readable(value: object, is_id: bool = False) -> str:
    """Return the value as text. An id takes no thousands separator."""
    match value:
        case None | []:
            return "none"
        case bool():
            return "yes" if value else "no"
        case int():
            return str(value) if is_id else f"{value:,}"
        case float():
            return f"{value:,.0f}" if 1e5 <= value < 1e15 else f"{value:,.6g}"
        case list():
            items = (
                f"({readable(item)})" if isinstance(item, list) else readable(item, True)
                for item in value[:_LIST_LIMIT]
            )
            return ", ".join(items) + (", ..." if len(value) > _LIST_LIMIT else "")
    text = str(value)
    return text if text.isprintable() else repr(text)


def shortened(name: object, limit: int) -> str:
    text = readable(name if isinstance(name, str) else str(name))
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
