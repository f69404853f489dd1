"""What is particular to AnnData: obsp, obsm, and the types that scanpy expects in obs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphkit as gk


@pytest.fixture
def cells():
    graph = sparse.csr_matrix(nx.to_scipy_sparse_array(nx.barbell_graph(5, 0), dtype=np.float32))
    return pytest.importorskip("anndata").AnnData(
        sparse.csr_matrix(sparse.eye(10, 100)),
        pd.DataFrame({"kind": pd.Categorical(list("TTTTTBBBBB"))}, [f"cell{row}" for row in range(10)]),
        obsm={"X_pca": np.arange(20.0).reshape(10, 2)},
        obsp={"connectivities": graph, "doubled": 2 * graph},
    )


def test_graphs_and_points_are_chosen_by_key(cells):
    assert set(gk.read(cells, weight="doubled").weights) == {2}
    assert gk.evaluate(cells, "kind").modularity == pytest.approx(19 / 42)
    assert gk.read_points(cells).features.tolist() == cells.obsm["X_pca"].tolist()
    assert (gk.read_points(cells, features="X").features != cells.X).nnz == 0
    with pytest.raises(gk.InvalidInput, match=r"'X_umap'.*'X_pca'"):
        gk.read_points(cells, features="X_umap")
    del cells.obsp["connectivities"]
    with pytest.raises(gk.InvalidInput, match=r"'doubled'.*scanpy\.pp\.neighbors"):
        gk.leiden(cells)


def test_results_go_by_name_to_obs_and_obsm_and_can_be_saved(cells, tmp_path):
    groups, embedding, roles = gk.leiden(cells), gk.diffusion_map(cells, root="cell0"), gk.roles(cells, "kind")
    cells = cells[::-1].copy()
    for result in groups, embedding, roles:
        gk.write(result, cells)
    assert cells.obs["community"].cat.categories.tolist() == ["0", "1"]
    assert cells.obs["community"].astype(int).tolist() == groups.labels[::-1].tolist()
    assert (cells.obs["degree"].dtype, cells.obs["pseudotime"].dtype) == (np.int64, np.float64)
    assert cells.obsm["X_diffusion"].tolist() == embedding.coordinates[::-1].tolist()
    assert gk.leiden(cells, previous="community").labels.tolist() == groups.labels[::-1].tolist()
    with pytest.raises(gk.StoreError, match=r"'X_diffusion'.*overwrite"):
        gk.write(embedding, cells, properties={"diffusion": "diffusion", "pseudotime": "new"})
    assert "new" not in cells.obs
    cells.write_h5ad(tmp_path / "cells.h5ad")
    backed = pytest.importorskip("anndata").read_h5ad(tmp_path / "cells.h5ad", backed="r")
    assert backed.obs.equals(cells.obs)
    assert (gk.read_points(backed, features="X").features != cells.X).nnz == 0
    backed.file.close()


def test_a_result_on_some_cells_leaves_the_others_alone(cells, tmp_path):
    for kind, filled in ("T", 5), ("B", 10):
        part = gk.read(cells, subgraph=f"kind={kind}")
        for result in gk.connectivity(part), gk.diffusion_map(part):
            gk.write(result, cells)
        assert cells.obs.notna().all(axis=1).sum() == np.isfinite(cells.obsm["X_diffusion"][:, 0]).sum() == filled
        cells.write_h5ad(tmp_path / "cells.h5ad")


def test_repeated_names_are_refused(cells):
    cells.obs.index = ["same"] * 10
    with pytest.raises(gk.InvalidInput, match="obs_names_make_unique"):
        gk.read(cells)
