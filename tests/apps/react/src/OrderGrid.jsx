import Button from '@mui/material/Button';
import Dialog from '@mui/material/Dialog';
import DialogActions from '@mui/material/DialogActions';
import DialogTitle from '@mui/material/DialogTitle';
import { DataGrid } from '@mui/x-data-grid';
import { useState } from 'react';

const COLUMNS = [
  { field: 'id', headerName: 'Order', width: 140, valueFormatter: id => `No. ${id}` },
  { field: 'product', headerName: 'Product', width: 180 },
  { field: 'quantity', headerName: 'Quantity', width: 180, type: 'number', editable: true },
  { field: 'delivery', headerName: 'Delivery', width: 180 },
];

export function OrderGrid({ orders, onUpdate, onRemove }) {
  const [selection, setSelection] = useState({ type: 'include', ids: new Set() });
  const [isAsking, setAsking] = useState(false);

  function confirm() {
    setAsking(false);
    onRemove([...selection.ids]);
  }

  return (
    <>
      <div style={{ height: 440 }}>
        <DataGrid
          rows={orders}
          columns={COLUMNS}
          initialState={{ pagination: { paginationModel: { pageSize: 25 } } }}
          showToolbar
          checkboxSelection
          disableRowSelectionOnClick
          disableRowSelectionExcludeModel
          rowSelectionModel={selection}
          onRowSelectionModelChange={setSelection}
          processRowUpdate={onUpdate}
        />
      </div>
      <Button disabled={!selection.ids.size} onClick={() => setAsking(true)}>
        Delete selected
      </Button>
      <Dialog open={isAsking} onClose={() => setAsking(false)}>
        <DialogTitle>Delete the selected orders?</DialogTitle>
        <DialogActions>
          <Button onClick={() => setAsking(false)}>Keep</Button>
          <Button onClick={confirm}>Delete</Button>
        </DialogActions>
      </Dialog>
    </>
  );
}
