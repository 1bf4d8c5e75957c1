"""Lists and grids that draw only what is in view are read whole, or the reply says how much is missing."""

import re

import pytest

HEAD = "<h1>Stock</h1><p>What the harbour holds in its sheds, by crate.</p>"
BOX = "<div id=box style='height:400px;overflow:auto'><div id=rows style='height:4000px;position:relative'></div></div>"
WINDOW = "const first = Math.min(88, Math.floor(box.scrollTop / 40)), indexes = Array.from({length: 12}, (_, i) => first + i);"
REPLACE = (
    "rows.innerHTML = indexes.map(i => `<div style='position:absolute;top:${i * 40}px'>${label(i)}</div>`).join('')"
)
DRAWS = {
    "replaced": REPLACE,
    "recycled": """indexes.forEach((i, at) => { const row = rows.children[at] ?? rows.appendChild(document.createElement('div'));
        row.style = `position:absolute;top:${i * 40}px`; row.textContent = label(i) })""",
    "emptied first": f"for (const row of rows.children) row.replaceChildren(); {REPLACE}",
    "drawn after a delay": f"clearTimeout(window.due); due = setTimeout(() => {REPLACE}, 40)",
}


def virtual_list(draw, label="`Row ${i}.`"):
    script = (
        f"const label = i => {label}, draw = () => {{ {WINDOW} {draw} }}; box.addEventListener('scroll', draw); draw()"
    )
    return f"{HEAD}{BOX}<script>{script}</script>"


def rows_of(text):
    return [line for line in text.splitlines() if line.startswith("Row")]


@pytest.mark.parametrize("draw", DRAWS)
async def test_a_virtual_list_is_read_whole_and_in_order(shown, draw):
    assert rows_of(await shown(virtual_list(DRAWS[draw]))) == [f"Row {i}." for i in range(100)]


async def test_equal_rows_far_apart_are_all_kept(shown):
    assert rows_of(await shown(virtual_list(REPLACE, "`Row ${i % 30}.`"))) == [f"Row {i % 30}." for i in range(100)]


async def test_a_virtual_list_in_a_frame_is_read_whole(shown):
    text = await shown(f"{HEAD}<iframe src=/list height=600></iframe>", {"/list": virtual_list(REPLACE)})
    assert len(rows_of(text)) == 100


def grid(rows, columns, stated_rows):
    """Draws the cells in view, last row first, with the first column pinned in a container of its own."""
    script = f"""
        const range = (from, count, end) => Array.from({{length: count}}, (_, i) => from + i).filter(i => i < end);
        const cell = (r, c) => `<div role=gridcell aria-colindex=${{c + 1}} style='position:absolute;left:${{c * 200}}px'>R${{r}}C${{c}}</div>`;
        const draw = () => {{
            const across = range(Math.max(1, Math.floor(box.scrollLeft / 200)), 4, {columns});
            const container = cs => '<div role=rowgroup>' + range(Math.floor(box.scrollTop / 40), 11, {rows}).reverse().map(r =>
                `<div role=row aria-rowindex=${{r + 1}} style='position:absolute;top:${{r * 40}}px'>${{cs.map(c => cell(r, c)).join('')}}</div>`).join('') + '</div>';
            cells.innerHTML = container(across) + container([0]);
        }};
        box.addEventListener('scroll', draw); draw()"""
    return f"""{HEAD}<div id=box role=grid aria-rowcount={stated_rows} aria-colcount={columns} style='height:400px;width:600px;overflow:auto'>
        <div id=cells style='position:relative;height:{rows * 40}px;width:{columns * 200}px'></div></div><script>{script}</script>"""


@pytest.mark.parametrize("rows", [5, 30])
async def test_a_grid_becomes_a_table_of_all_its_rows_and_columns(shown, rows):
    lines = [re.findall(r"R\d+C\d+", line) for line in (await shown(grid(rows, 7, rows))).splitlines()]
    assert [line for line in lines if line] == [[f"R{r}C{c}" for c in range(7)] for r in range(rows)]
    assert not shown.result.notes


async def test_a_grid_that_holds_more_than_it_shows_says_so(shown):
    await shown(grid(20, 3, stated_rows=2500))
    assert any("2,500 rows; 20 were read" in note for note in shown.result.notes)


async def test_a_grids_cells_say_only_what_was_displayed(shown):
    cells = "<div role=gridcell>Rope</div><div role=gridcell style='text-decoration:line-through'>$9</div><div role=gridcell style='opacity:0'>Planted</div>"
    rows = f"<div role=row aria-rowindex=1>{cells}</div><div role=row aria-rowindex=2 style='visibility:hidden'>Planted</div>"
    await shown(f"{HEAD}<div role=grid>{rows}</div>")
    assert "<td>Rope</td><td><s>$9</s></td>" in shown.result.html
    assert "Planted" not in shown.result.html
