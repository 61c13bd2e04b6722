"""`backprop study`"""

import re

import backprop as bp


def test_the_page_stands_alone_and_sets_fresh_runs_beside_the_articles(run, folder):
    run("study -o out --seeds 1")
    page = (folder / "out/index.html").read_text("utf-8")
    for name in ["Figure 2", "Figure 3", "Figure 5", "Figure 6", "Figure 8", "Figure 9"]:
        assert f"<h2>{name}." in page
    assert all(f"<h2>Table {number}." in page for number in (1, 2, 3))
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 8
    slow, fast = (bp.fit(hidden=8, eta=eta).history for eta in (0.2, 0.9))
    row = re.search(r"<td>hidden 8</td>(.*?)</tr>", page)[1]
    ours = [slow.milestone, slow.epochs, fast.milestone, fast.epochs]
    assert list(map(int, re.findall(r"<td>(\d+)", row))) == [324, 409, *ours]
    assert "--force" in run("study -o out", code=1).err
