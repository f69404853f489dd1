"""The tunables of Markov clustering that are not options of `mcl`."""

from typing import NamedTuple


class MclConfig(NamedTuple):
    """Unless its comment gives another reason, a value was set by experiment and is not known to be the best."""

    # These change the result. The numbers in brackets refer to the approximations that mcl.py lists.
    tail: float = 1e-3  # [2] The default tail at inflation 2.
    max_tail_growth: float = 10  # [2] Below inflation 2, the default tail grows by at most this factor.
    full_tail_entries: int = 100  # [2] A shorter column is cheap to keep, and has a smaller tail in proportion.
    drop_tolerance: float = 0.12  # [3] It is a share of the tail.
    short_column: int = 32  # [3] A column of up to this many entries is cheap, and is read whole.
    longest_read: int = 2_048  # [4] No more of a hub's column is read, unless pruning keeps more.
    noise_bits: int = 4  # [6] Rounding off more bits erased real differences that decide near ties.
    max_chaos: float = 1e-4  # [7] A component has converged when every column's chaos is below this.
    first_window: int = 16  # [7] From this round on, a component also stops if its flow repeats itself.
    window_growth: float = 1.25  # [7] Each window in which that is tested ends at this multiple of its first round.
    recurrence_tolerance: float = 1e-3  # [7] Chaos has recurred within this share, or less below inflation 2.
    perturbation: float = 1e-4  # [7] A window's first round raises inflation - 1 by this share, more than rounding.
    max_rounds: int = 10_000  # A component gives up as soon as it is plain that it would need more.
    expansion_rounds: int = 100  # It never gives up sooner; squaring spreads even the least flow in 60 rounds.
    least_total_inflation: float = 100  # If all rounds together inflate by less than this power, they settle nothing.
    ample_total_inflation: float = 1e15  # This power parts the nearest tie twice over, so chaos must fall by then.
    swept_inflations: tuple[float, ...] = (1.4, 1.7, 2.0, 2.5, 3.0, 4.0, 6.0)  # By default, auto picks from these.
    modularity_share: float = 0.8  # Auto needs this share of the best modularity, as trivial clusterings are stable.

    # These change only time and memory.
    least_shared_products: int = 1_000_000  # Fewer multiplications do not pay for putting chunks in order.
    chunk_products: int = 32_768  # A chunk of columns takes about this many multiplications at least.
    most_chunks: int = 2_048
    settled_column_products: int = 48  # Copying a column that has settled counts as this many multiplications.
    moving_column_products: int = 200  # Pruning and inflating a column counts as this many.
    products_a_launch: int = 400_000_000  # A thread does this many in time to see Ctrl-C.
    unbudgeted_nodes: int = 1_024  # So few take 30 megabytes at most, and asking what is free would slow them.
    sampled_batches: int = 64  # They estimate the size of a product that might not fit the budget.
    first_slots: int = 2_048  # An accumulator starts at this size, and doubles when it overflows.
    lasting_slots: int = 65_536  # A larger one shrinks to this size after its product.
    products_a_slot: int = 64  # Threads are added only while each has this many multiplications for each of its slots.
    pool_entries: int = 2**21  # A pool holds at most this many entries for each thread, beyond one batch.
    pools_per_budget: int = 32  # A pool also takes at most one such part of the budget.
    block_entries: int = 4_096  # A thread takes room for this many entries at once from a pool.
    blocks_per_budget: int = 12  # On Dask, a block of columns should take one such part of a task's budget.
    prefix_share: float = 0.24  # On Dask, prefixes get this share of it: a task copies them, which Dask cannot foresee.
    min_block_columns: int = 256  # On Dask, the number of tasks grows with the square of the number of blocks.


CONFIG = MclConfig()
