import { AllCommunityModule, ModuleRegistry, createGrid } from 'ag-grid-community';

ModuleRegistry.registerModules([AllCommunityModule]);
const app = document.getElementById('app');
app.style.cssText = 'height: 420px; width: 800px';
const months = Array.from({ length: 12 }, (_, index) => `M${index + 1}`);
const rowData = Array.from({ length: 300 }, (_, index) => ({
  part: `Part ${index + 1}`,
  stock: 5 + ((index * 89 + 40) % 307),
  ...Object.fromEntries(months.map((month, at) => [month, (index + at) % 9])),
}));
const grid = createGrid(app, {
  rowData,
  rowSelection: { mode: 'multiRow' },
  columnDefs: [
    { field: 'part', pinned: 'left' },
    { field: 'stock', editable: true },
    ...months.map(field => ({ field })),
  ],
});
window.state = () => ({
  selected: grid.getSelectedRows().map(row => row.part),
  rows: rowData.map(({ part, stock }) => ({ part, stock })),
});
