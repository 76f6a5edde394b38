// Five faults for the debugging tools to find. With ?mended in the address there is none.
import Button from '@mui/material/Button';
import Typography from '@mui/material/Typography';
import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import './report.css';

const isMended = location.search === '?mended';

function rankOrders(count) {
  let sum = 0;
  for (let step = 0; step < (isMended ? count : 3e8); step++) sum += step % 7;
  return sum;
}

function loadStock() {
  return fetch(isMended ? '/api/orders' : '/src/stock.json', { headers: { accept: 'application/json' } });
}

function Report() {
  const [count, setCount] = useState(0);
  useEffect(() => void loadStock(), []);
  return (
    <aside className={isMended ? 'report' : 'report draft'}>
      <Button onClick={() => setCount(120)}>Rank</Button>
      <output>{count && rankOrders(count)}</output>
      <Typography sx={{ color: isMended ? '#555' : '#ccc' }}>Prices exclude tax</Typography>
      <Typography sx={{ width: isMended ? 'auto' : 1600 }}>Totals by month</Typography>
      <div className="actions">
        <Button id="export">Export</Button>
      </div>
    </aside>
  );
}

createRoot(document.getElementById('report')).render(<Report />);
